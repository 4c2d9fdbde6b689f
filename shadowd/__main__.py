from shadowd.server.main import main

main()
