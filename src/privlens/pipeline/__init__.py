"""What joins the stages to Snakemake and DVC."""
