rule train_model:
    input:
        declared.inputs("train_model"),
    output:
        **declared.outputs("train_model"),
    log:
        declared.log("train_model"),
    run:
        run_forked("train_model", wildcards, log)


rule train:
    input:
        declared.results("train"),
