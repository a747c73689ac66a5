# Copy to .github/workflows/simulate.yml, and set the variable RANKFOLD_DEB to the address of Rankfold's package.
# Make the baseline once, and commit it:
#   smpicc --smpi-count -O2 -g heat.c -o heat
#   smpirun -np 64 --json baseline.json ./heat
name: simulate
on: [push, pull_request]
permissions:
  contents: read
jobs:
  simulate:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install Rankfold
        env:
          RANKFOLD_DEB: ${{ vars.RANKFOLD_DEB }}
        run: |
          apt-get update && apt-get install -y ca-certificates curl git
          curl -fsSL "$RANKFOLD_DEB" -o /tmp/rankfold.deb && apt-get install -y /tmp/rankfold.deb
          echo /opt/rankfold/bin >>"$GITHUB_PATH"
      - uses: actions/checkout@v7
      - name: Build
        run: smpicc --smpi-count -O2 -g heat.c -o heat
      - name: Check the use of MPI
        run: smpirun -np 8 --check --timeout 10m --junit check.xml ./heat
      - name: Try other orders of messages
        run: smpirun -np 8 --explore 10 --timeout 10m --junit explore.xml ./heat
      - name: Compare the time with the baseline
        run: smpirun -np 64 --baseline baseline.json --tolerance 2% --timeout 10m --json summary.json --junit time.xml ./heat
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: simulation
          path: |
            summary.json
            check.xml
            explore.xml
            time.xml
