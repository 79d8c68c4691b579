"""Link the case frames of another language to FrameNet."""
