# From the checkout: conda env create --file environment.yml
name: privlens
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint requirements.txt
      - --editable .
