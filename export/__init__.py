"""Everything in fst-onnx that needs torch: conversion, quantization and training."""

import fst_onnx  # noqa: F401  # It turns telemetry off, before optimum imports ONNX Runtime.
