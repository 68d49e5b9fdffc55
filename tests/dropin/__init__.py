"""The drop-in libopenjp2, side by side with OpenJPEG."""
