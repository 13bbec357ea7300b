from weibo_mood.cli.main import main

main()
