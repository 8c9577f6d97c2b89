"""msbench as Hugging Face `evaluate` modules. Each folder is one module, ready to be a Space on the Hub."""
