from shadowctl.main import main

main()
