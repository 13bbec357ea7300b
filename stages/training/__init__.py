"""From labelled texts to a saved model."""
