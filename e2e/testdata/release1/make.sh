#!/bin/bash
# How the folders beside this file were made, with the first release as `psimesh`.
# They stand for what users have stored, so never make them again with a later one.
set -eu
mkdir folders scratch
cd folders
in=../scratch

reaches() { until [ "$(psimesh status "$1" --json 2>/dev/null | grep -m1 -oP '"round": \K\d+' || echo 0)" -ge "$2" ]; do sleep 0.05; done; }
kill_host() { kill -9 "$(grep -m1 -oP '"member":"host 1","pid":\K\d+' "$1/logs.jsonl")"; }

printf 'ann bob\nbob cy\ncy di\ndi ed\ned flo\nflo ann\nann di\nbob ed\n' >$in/net.edges
cat >$in/finished.yaml <<END
rounds: 200
trials: 4
graph: {file: net.edges}
task: {kind: lms, dim: 2}
strategy: {step_size: 0.1}
observer: {agents: 4, from_round: 50}
faults:
  - {kind: loss, probability: 0.2, burst: 3, from_round: 60, to_round: 90}
  - {kind: delay, rounds: 2, from_round: 100, to_round: 120}
  - {kind: cut, links: [[ann, di]], from_round: 125, to_round: 140}
  - {kind: byzantine, agents: [bob], attack: sign-flip, from_round: 145, to_round: 147}
  - {kind: crash, agents: [flo], from_round: 160}
END
psimesh run $in/finished.yaml --out finished --processes 2

cat >$in/paced.yaml <<END
rounds: 300
trials: 2
pace: 10ms
graph: {file: net.edges}
task: {kind: lms, dim: 2}
strategy: {step_size: 0.05}
observer: {agents: 3, from_round: 10, record: csv}
faults:
  - {kind: loss, probability: 0.2, from_round: 20}
  - {kind: crash, agents: [cy], from_round: 30, to_round: 250}
END
set -m
psimesh run $in/paced.yaml --out interrupted --checkpoint-every 200ms &
reaches interrupted 40
psimesh fault add --run interrupted noise variance=0.001 --for 30
reaches interrupted 100
kill -INT $!
wait $! || true

psimesh run $in/paced.yaml --out killed --checkpoint-every 200ms &
reaches killed 100
kill -9 $!
wait $! || true
rm killed/.access killed/.lock

cat >$in/realtime.yaml <<END
clock: realtime
pace: 40ms
rounds: 150
graph: {kind: regular, agents: 6, degree: 4}
task: {kind: lms, dim: 2}
strategy: {step_size: 0.05}
observer: {agents: 3, from_round: 10}
faults: [{kind: loss, probability: 0.1}]
END
psimesh run $in/realtime.yaml --out realtime --processes 3 --checkpoint-every 200ms &
reaches realtime 30
kill -STOP "$(grep -m1 -oP '"member":"host 1","pid":\K\d+' realtime/logs.jsonl)"
reaches realtime 55
kill_host realtime
wait $!

psimesh run $in/realtime.yaml --out realtime-interrupted --processes 3 --checkpoint-every 200ms &
reaches realtime-interrupted 30
kill_host realtime-interrupted
reaches realtime-interrupted 115
kill -INT $!
wait $! || true

cp "$EXAMPLES"/python/{task.yaml,least_squares.py,table.csv} $in
psimesh run $in/task.yaml --set rounds=40 --set expect= --allow-exec --out exec

cat >$in/study.yaml <<END
rounds: 100
graph: {kind: ring, agents: 6}
task: {kind: least-squares, data: {file: table.csv, label: y, agent_column: node}}
strategy: {step_size: 0.05}
cases:
  clean: {}
  lossy: {faults: [{kind: loss, probability: 0.3}]}
END
psimesh run $in/study.yaml --out comparison
psimesh run $in/study.yaml --set pace=10ms --out comparison-interrupted &
reaches comparison-interrupted 30
kill -INT $!
wait $! || true

# Runs of the kinds that later fixes compute otherwise.
cat >$in/repaired.yaml <<END
rounds: 60
graph: {kind: geometric, agents: 12, radius: 0.9}
task: {kind: lms, dim: 1, target: {kind: smooth}}
subspace: {kind: laplacian, rank: 2}
faults: [{kind: churn, probability: 0.02, downtime: 10}]
END
psimesh run $in/repaired.yaml --out repaired
echo '{rounds: 60, graph: {kind: ring, agents: 6}, strategy: {kind: trimmed-mean}}' >$in/trimmed.yaml
psimesh run $in/trimmed.yaml --out trimmed
echo '{rounds: 60, graph: {kind: ring, agents: 6}, strategy: {kind: gradient-tracking}}' >$in/tracking.yaml
psimesh run $in/tracking.yaml --out tracking
printf 'a pp b\nb pp c\nc pp a\n' >$in/net.sif
echo '{rounds: 10, graph: {file: net.sif}}' >$in/misread.yaml
psimesh run $in/misread.yaml --out misread

# No command reads these.
find . -name '*.png' -delete -o -name '*.pdf' -delete
find . -path ./comparison/plots -prune -o -name plots -prune -exec rm -r {} +
find . -name report.html ! -path './comparison*/report.html' -delete
find . -path './comparison*/*/report.html' -delete
rm -r ../scratch
