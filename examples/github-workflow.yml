# Checks and A/B-tests changes to instruction files. Copy it to .github/workflows/, add loadbearing
# to your devDependencies, and commit .loadbearing/cases/. See docs/compare.md.
name: Instruction files

# There is no `paths:` filter, since any file can be imported. With --skip-unchanged, a pull request
# that leaves the loaded text as it was makes no model call and needs no key.
on:
  pull_request:
    types: [opened, synchronize, reopened, edited]

permissions:
  contents: read

concurrency:
  group: instructions-${{ github.ref }}
  cancel-in-progress: true

jobs:
  instructions:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        file: [AGENTS.md]
    env:
      FILE: ${{ matrix.file }}
    steps:
      # The merge commit and its first parent, which is the base branch.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci

      - name: Check
        run: npx --no loadbearing check "$FILE"

      # The journal makes a rerun, as after adding an accept line, repeat no call.
      - uses: actions/cache/restore@v4
        with:
          path: .loadbearing/journal
          key: journal-${{ matrix.file }}-${{ github.run_id }}
          restore-keys: journal-${{ matrix.file }}-

      # A line such as "Loadbearing-Accept: AGENTS.md c-1a2b3c4d" in the description accepts a change.
      - name: Compare
        env:
          LOADBEARING_BASE_URL: ${{ vars.LOADBEARING_BASE_URL }}
          LOADBEARING_MODEL: ${{ vars.LOADBEARING_MODEL }}
          LOADBEARING_API_KEY: ${{ secrets.LOADBEARING_API_KEY }}
          DESCRIPTION: ${{ github.event.pull_request.body }}
        run: |
          accepted=$(printf '%s\n' "$DESCRIPTION" | tr -d '\r' |
            awk '$1 == "Loadbearing-Accept:" && $2 == ENVIRON["FILE"] { for (i = 3; i <= NF; i++) printf "%s,", $i }')
          npx --no loadbearing compare "HEAD^:$FILE" "$FILE" --skip-unchanged --accept "$accepted" \
            --spend-calls 300 --format github >> "$GITHUB_STEP_SUMMARY"

      - if: always()
        uses: actions/cache/save@v4
        with:
          path: .loadbearing/journal
          key: journal-${{ matrix.file }}-${{ github.run_id }}
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report-${{ strategy.job-index }}
          path: .loadbearing/proposals/
          include-hidden-files: true
          if-no-files-found: ignore
