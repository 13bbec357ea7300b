"""From raw texts to moods."""
