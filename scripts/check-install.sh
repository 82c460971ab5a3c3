#!/usr/bin/env bash
# Checks the committed HEAD as users get it. Slow, so it is not part of `make test`.
# Usage: scripts/check-install.sh [wheel] [git] [conda] [slurm]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT
git clone --quiet "$root" "$scratch/checkout"

# A new workspace, with the demo cut down so that installing is what takes the time.
workspace() {
  privlens init "$scratch/$1-workspace"
  cd "$scratch/$1-workspace"
  cp "$root/examples/set_transformer.py" .
  python - <<'PYTHON'
from pathlib import Path
from ruamel.yaml import YAML
params = YAML().load(Path("params.yaml"))
params["datasets"]["demo"]["pictures"] = 60
params["seeds"] = [789]
params["models"] = {row: params["models"][row] for row in ("mlp", "ga_mlp", "strategy_2")}
params["models"]["own"] = {"kind": "set_transformer:SetTransformer", "max_epochs": 5}
YAML().dump(params, Path("params.yaml"))
PYTHON
}

dvc_has_nothing_to_do() {
  test -s reports/demo/index.html
  rm -r logs
  dvc repro --quiet
  # A job that is started may find that it has no work.
  test -z "$(grep -rL 'nothing that it reads has changed' logs 2>/dev/null)"
}

runs_from() { # NAME BIN
  (
    PATH="$2:$PATH"
    workspace "$1"
    snakemake --cores 2 --quiet all
    dvc_has_nothing_to_do
    privlens scan data/photos/demo/demo-0000.jpg --model data/train/demo/own/seed-789 --html scan.html
  )
  echo "PASSED: $1"
}

installs() { # NAME REQUIREMENT
  python3 -m venv --clear "$scratch/venv"
  "$scratch/venv/bin/pip" install --quiet --constraint "$root/requirements.txt" "$2"
  runs_from "$1" "$scratch/venv/bin"
}

check_wheel() {
  "$root/.venv/bin/python" -m build --outdir "$scratch/dist" "$scratch/checkout" >/dev/null
  installs wheel "$(echo "$scratch"/dist/*.whl)"
}

check_git() {
  installs git "git+file://$scratch/checkout"
}

check_conda() {
  conda=$(command -v micromamba || command -v conda)
  (cd "$scratch/checkout" && "$conda" env create --yes --quiet --prefix "$scratch/conda" --file environment.yml)
  runs_from conda "$scratch/conda/bin"
}

# Needs root and Debian's slurm-wlm and munge, on a machine with no Slurm of its own.
check_slurm() {
  if [ -e /etc/slurm/slurm.conf ]; then
    echo "This machine has its own /etc/slurm/slurm.conf; not starting another Slurm." >&2
    exit 1
  fi
  state="$scratch/slurm"
  mkdir -p "$state/spool"
  mungekey --create --keyfile "$state/key"
  munged --foreground --force --key-file "$state/key" --socket "$state/munge" \
    --pid-file "$state/munge.pid" --seed-file "$state/seed" 2>"$state/munge.log" &
  daemons+=($!)
  # The node claims a GPU and 8 cores that it may not have, so the profile runs as shipped.
  cat >"$state/slurm.conf" <<CONF
ClusterName=check
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$state/munge
SlurmUser=root
StateSaveLocation=$state
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
MinJobAge=3600
GresTypes=gpu
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000 Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
  echo "Name=gpu File=/dev/null" >"$state/gres.conf"
  # Jobs lose SLURM_CONF on the way, so they need it at the default path.
  ln -s "$state/slurm.conf" "$state/gres.conf" /etc/slurm/
  trap 'kill "${daemons[@]}" 2>/dev/null || true; wait; rm -rf "$scratch" /etc/slurm/{slurm,gres}.conf' EXIT
  sleep 1
  slurmctld -D 2>"$state/slurmctld.log" &
  daemons+=($!)
  slurmd -D 2>"$state/slurmd.log" &
  daemons+=($!)
  timeout 60 sh -c 'until sinfo --noheader --states idle | grep -q idle; do sleep 1; done' ||
    { tail "$state"/*.log; exit 1; }
  (
    PATH="$root/.venv/bin:$PATH"
    workspace slurm
    timeout 1200 snakemake --profile workflow/profiles/slurm --cores 256 \
      --slurm-status-command squeue --slurm-no-account \
      --slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 3
    squeue --states all --Format JobID,State,NumCPUs,MinMemory,tres-per-job,Comment:60 | tee jobs.txt
    grep -q 'COMPLETED *8 .*gpu.*detect_objects' jobs.txt
    test "$(grep -c 'COMPLETED.*models_explain_model_train_model' jobs.txt)" -eq 1
    dvc_has_nothing_to_do
  )
  echo "PASSED: slurm"
}

[ $# -gt 0 ] || set -- wheel git conda slurm
for check in "$@"; do "check_$check"; done
