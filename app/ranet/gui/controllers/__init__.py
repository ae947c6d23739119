"""What changes the window's state. `main` holds the others, and the views call them."""
