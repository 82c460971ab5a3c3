rule explain_model:
    input:
        declared.inputs("explain_model"),
    output:
        **declared.outputs("explain_model"),
    log:
        declared.log("explain_model"),
    run:
        run_forked("explain_model", wildcards, log)


rule explain:
    input:
        declared.results("explain"),
