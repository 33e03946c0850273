"""Local models: from the hub's weights to scores, on ONNX Runtime."""
