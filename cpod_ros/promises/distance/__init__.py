"""An object is no nearer than its distance bound."""
