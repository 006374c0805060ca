from hebbflow.cli import main

main()
