from zsre_bench.cli.app import main

if __name__ == "__main__":
    main()
