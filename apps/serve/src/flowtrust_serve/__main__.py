from flowtrust_serve.cli import main

main()
