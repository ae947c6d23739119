"""Widgets that draw the state and pass gestures to the controller. They never call each other."""
