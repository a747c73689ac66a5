# Add to .gitlab-ci.yml, and set the variable RANKFOLD_DEB to the address of Rankfold's package.
# Make the baseline once, and commit it:
#   smpicc --smpi-count -O2 -g heat.c -o heat
#   smpirun -np 64 --json baseline.json ./heat
simulate:
  image: debian:12
  before_script:
    - apt-get update && apt-get install -y ca-certificates curl
    - curl -fsSL "$RANKFOLD_DEB" -o /tmp/rankfold.deb && apt-get install -y /tmp/rankfold.deb
    - export PATH="/opt/rankfold/bin:$PATH"
  script:
    - smpicc --smpi-count -O2 -g heat.c -o heat
    - smpirun -np 8 --check --timeout 10m --junit check.xml ./heat
    - smpirun -np 8 --explore 10 --timeout 10m --junit explore.xml ./heat
    - smpirun -np 64 --baseline baseline.json --tolerance 2% --timeout 10m --json summary.json --junit time.xml ./heat
  artifacts:
    when: always
    paths: [summary.json]
    reports:
      junit: [check.xml, explore.xml, time.xml]
