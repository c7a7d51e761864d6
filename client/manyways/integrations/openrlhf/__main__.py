from manyways.integrations.openrlhf.launcher import main

if __name__ == "__main__":
    main()
