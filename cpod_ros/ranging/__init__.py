"""What range sensors say of the objects in a camera's boxes."""
