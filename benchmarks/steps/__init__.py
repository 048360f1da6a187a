"""How well `photofinish changes` finds steps that were planted in real noise."""
