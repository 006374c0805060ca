from hebbflow.api.cli import main

main()
