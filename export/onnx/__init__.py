"""From torch modules to optimized, quantized ONNX graphs."""
