"""Training the diagnoser's own model from recorded runs and their captures."""
