"""Programs as straight-line machine code, through LLVM."""
