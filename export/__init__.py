"""Everything in fst-onnx that needs torch: conversion, quantization and training."""
