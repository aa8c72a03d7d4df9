//! The CUDA driver and NVRTC, loaded at run time.
