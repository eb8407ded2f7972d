"""Reading the blocks, declarations and control flow of scripts, as pieces that can be analysed one by one."""
