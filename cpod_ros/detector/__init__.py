"""From a frame to boxes: preprocessing, ONNX Runtime, decoding and model conversion."""
