"""The process that owns the models, so that the window never imports torch or waits for it."""
