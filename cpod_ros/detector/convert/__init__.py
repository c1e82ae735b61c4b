"""Get a published Darknet model, and turn it into ONNX."""
