# The versions are those of requirements.txt. Run this from the project's folder:
#   conda env create -f environment.yml
name: scdag
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      - --requirement requirements.txt
      - --editable .
