#!/usr/bin/env bash
# Make the bundled `fast` in the folder given. Run it again to resume.
# It adapts release 0.3.0's `fast`, whose own making docs/models.md describes.
set -euo pipefail
repository=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1" && cd "$1"
git -C "$repository" archive abab213 fst_onnx/bundled/fast | tar -x --strip-components 2

fst-onnx finetune --from ./fast --steps 6000 --seed 0 --checks 8 --threads 1 --device cpu \
  -o e5-small-v2-framenet-8x768-wide
fst-onnx export e5-small-v2-framenet-8x768-wide --language en \
  --licence "MIT (fine-tuned from intfloat/e5-small-v2)" -o model
