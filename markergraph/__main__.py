from markergraph.cli import main

main()
