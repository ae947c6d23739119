"""Training the paper's network and the default head: the loss, the trainers and their processes."""
