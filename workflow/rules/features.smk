rule build_features:
    input:
        declared.inputs("build_features"),
    output:
        **declared.outputs("build_features"),
    log:
        declared.log("build_features"),
    shell:
        declared.command("build_features")


rule features:
    input:
        declared.results("features"),
