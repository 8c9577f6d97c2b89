from msbench.cli import main

main()
