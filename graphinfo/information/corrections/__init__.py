"""What a finite sample does to a value: its design, chance level and bias."""
