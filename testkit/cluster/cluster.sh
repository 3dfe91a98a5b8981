#!/usr/bin/env bash
# A real Kubernetes cluster without Docker: etcd, API server, controller manager, scheduler and one
# node (kubelet, containerd, an image registry). Every listener is on 127.0.0.1. The node lives in
# its own network, mount, PID and cgroup namespaces, so it reaches nothing and leaves nothing mounted.
#
#   cluster.sh up [--no-node]            start. The node needs root and cgroup v1.
#   cluster.sh stop-api | start-api      kill the API server, or start it again
#   cluster.sh restart-controllers       restart the controller manager and the scheduler
#   cluster.sh down
#
# CLUSTER_DIR and CLUSTER_PORT (uses it and the next three) move things; APISERVER_FLAGS adds flags,
# one to a line. Kubernetes, etcd and the node's packages must be installed: local-cluster.ts sees to that.
# Images on the node: registry.test/app:1.0 and :1.1 (busybox). Any other tag is a real 404.
set -euo pipefail

dir=${CLUSTER_DIR:-${TMPDIR:-/tmp}/cluster}
api_port=${CLUSTER_PORT:-26443}
etcd_port=$((api_port + 1)) peer_port=$((api_port + 2)) kubelet_port=$((api_port + 3))
export PATH=$PATH:/usr/sbin KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/kubectl-cache

# start NAME COMMAND...: run in the background, with a log and a pid file.
start() {
  local name=$1; shift
  setsid "$@" </dev/null >>"$dir/$name.log" 2>&1 &
  echo $! >"$dir/$name.pid"
}

await() {
  local what=$1 deadline=$((SECONDS + 180)); shift
  until "$@" &>/dev/null; do
    ((SECONDS < deadline)) || { tail -n 5 "$dir"/*.log >&2; echo "gave up waiting for $what" >&2; exit 1; }
    sleep 0.5
  done
}

write_credentials() {
  local token; token=$(openssl rand -hex 16)
  openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=cluster \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$dir/tls.key" -out "$dir/tls.crt" 2>/dev/null
  echo "$token,admin,admin,system:masters" >"$dir/tokens.csv"
  cat >"$KUBECONFIG" <<YAML
apiVersion: v1
kind: Config
current-context: local
clusters: [{name: local, cluster: {server: "https://127.0.0.1:$api_port", certificate-authority: "$dir/tls.crt"}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: local, context: {cluster: local, user: admin}}]
YAML
}

start_api() {
  local flags=()
  [[ -z ${APISERVER_FLAGS:-} ]] || mapfile -t flags <<<"$APISERVER_FLAGS"
  start apiserver kube-apiserver --etcd-servers "http://127.0.0.1:$etcd_port" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none --secure-port "$api_port" \
    --tls-cert-file "$dir/tls.crt" --tls-private-key-file "$dir/tls.key" --token-auth-file "$dir/tokens.csv" \
    --authorization-mode RBAC --allow-privileged --service-cluster-ip-range 10.96.0.0/16 \
    --service-account-issuer https://kubernetes.default.svc --service-account-key-file "$dir/tls.key" \
    --service-account-signing-key-file "$dir/tls.key" --kubelet-preferred-address-types InternalIP \
    "${flags[@]}"
  await "the API server" kubectl get --raw /readyz
}

start_controllers() {
  # The long grace period keeps paper nodes Ready.
  start controllers kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
    --service-account-private-key-file "$dir/tls.key" --root-ca-file "$dir/tls.crt" --node-monitor-grace-period 24h \
    --kube-api-qps 200 --kube-api-burst 400
  start scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false
}

start_control_plane() {
  start etcd etcd --data-dir "$dir/etcd" --logger zap --log-level error --unsafe-no-fsync \
    --listen-client-urls "http://127.0.0.1:$etcd_port" --advertise-client-urls "http://127.0.0.1:$etcd_port" \
    --listen-peer-urls "http://127.0.0.1:$peer_port"
  start_api
  start_controllers
  await "the controller manager" kubectl get serviceaccount default
}

write_image() {
  local image=$dir/image
  mkdir -p "$image"/root/{bin,tmp,etc} && chmod 1777 "$image/root/tmp"
  cp "$(command -v busybox)" "$image/root/bin/"
  for applet in $(busybox --list | grep -vx busybox); do ln -s busybox "$image/root/bin/$applet"; done
  tar -C "$image/root" -cf "$image/layer.tar" .
  jq -n --arg arch "$(dpkg --print-architecture)" --arg layer "sha256:$(sha256sum <"$image/layer.tar" | cut -c1-64)" \
    '{architecture: $arch, os: "linux", config: {Env: ["PATH=/bin"], Cmd: ["sleep", "86400"]},
      rootfs: {type: "layers", diff_ids: [$layer]}}' >"$image/config.json"
  jq -n '[{Config: "config.json", Layers: ["layer.tar"],
           RepoTags: ["registry.test/pause:1", "registry.test/app:1.0", "registry.test/app:1.1"]}]' >"$image/manifest.json"
  tar -C "$image" -cf "$dir/image.tar" manifest.json config.json layer.tar
}

write_node_config() {
  mkdir -p "$dir/cni" "$dir/hosts/registry.test"
  printf 'server = "%s"\n[host."%s"]\n' http://127.0.0.1:5000{,} >"$dir/hosts/registry.test/hosts.toml"
  echo "{version: 0.1, storage: {filesystem: {rootdirectory: $dir/registry}}, http: {addr: '127.0.0.1:5000'}}" >"$dir/registry.yaml"
  jq -n --arg data "$dir/ipam" '{cniVersion: "0.4.0", name: "pods",
    plugins: [{type: "ptp", ipam: {type: "host-local", subnet: "10.244.0.0/22", dataDir: $data}}]}' >"$dir/cni/pods.conflist"
  cat >"$dir/containerd.toml" <<TOML
version = 2
root = "$dir/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "registry.test/pause:1"
restrict_oom_score_adj = true
disable_apparmor = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "$dir/cni" }
registry = { config_path = "$dir/hosts" }
TOML
  cat >"$dir/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
port: $kubelet_port
healthzPort: 0
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failSwapOn: false
maxPods: 250
registryPullQPS: 0
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
clusterDNS: [10.96.0.10]
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 50Mi}
YAML
}

# Runs as PID 1 of the node's namespaces.
run_node() {
  mount --make-rshared /
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /var/log
  mount -t tmpfs tmpfs /var/lib
  # Mounted again, each cgroup tree starts at the caller's own group: pods stay under the caller's limits.
  local groups; groups=$(awk '$3 == "cgroup" {sub(".*/", "", $2); print $2}' /proc/mounts)
  umount -R -l /sys/fs/cgroup
  mount -t tmpfs tmpfs /sys/fs/cgroup
  for group in $groups; do
    mkdir "/sys/fs/cgroup/$group"
    mount -t cgroup -o "${group/#systemd/none,name=systemd}" cgroup "/sys/fs/cgroup/$group"
  done
  # The kubelet would tune these for the whole machine: it gets copies instead.
  for setting in /proc/sys/vm/{overcommit_memory,panic_on_oom} /proc/sys/kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}; do
    cat "$setting" >"/run/${setting##*/}"
    mount --bind "/run/${setting##*/}" "$setting"
  done
  hostname node-1
  ip link set lo up

  socat "TCP-LISTEN:$api_port,bind=127.0.0.1,fork,reuseaddr,nodelay" "UNIX-CONNECT:$dir/api.sock" &
  socat "UNIX-LISTEN:$dir/kubelet.sock,fork" "TCP:127.0.0.1:$kubelet_port,nodelay" &
  docker-registry serve "$dir/registry.yaml" &>"$dir/registry.log" &
  containerd --config "$dir/containerd.toml" &>"$dir/containerd.log" &
  await containerd test -S /run/containerd/containerd.sock
  ctr -n k8s.io images import "$dir/image.tar"
  for tag in 1.0 1.1; do
    await "the registry" ctr -n k8s.io images push --plain-http "127.0.0.1:5000/app:$tag" "registry.test/app:$tag"
  done
  kubelet --config "$dir/kubelet.yaml" --kubeconfig "$KUBECONFIG" --root-dir "$dir/kubelet" \
    --cert-dir "$dir/kubelet-pki" --cloud-provider external &>"$dir/kubelet.log" &
  wait
}

# Moves this process into new cgroups below its own, which `down` removes, and then into new namespaces.
enter_node() {
  local controller path group
  while IFS=: read -r _ controller path; do
    [[ -n $controller ]] || continue
    group=/sys/fs/cgroup/${controller#name=}${path%/}/cluster-$api_port
    mkdir -p "$group" && echo "$group" >>"$dir/cgroups"
    [[ $controller != cpuset ]] || for file in cpuset.{cpus,mems}; do cat "$group/../$file" >"$group/$file"; done
    # By default the whole node would weigh as much as one thread outside it, and starve beside the tests.
    [[ ! -f $group/cpu.shares ]] || echo 8192 >"$group/cpu.shares"
    echo $$ >"$group/cgroup.procs"
  done <<<"$(</proc/self/cgroup)"
  exec unshare --net --mount --pid --cgroup --uts --fork --kill-child --mount-proc "$0" run-node
}

start_node() {
  if ((EUID != 0)) || [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then
    echo "the node needs root and cgroup v1; use --no-node" >&2; down; exit 1
  fi
  write_image
  write_node_config
  # The kubelet sends its events one at a time. Without nodelay on all four relays each waits for a delayed ACK, and a
  # busy node falls minutes behind.
  start to-api socat "UNIX-LISTEN:$dir/api.sock,fork" "TCP:127.0.0.1:$api_port,nodelay"
  start to-kubelet socat "TCP-LISTEN:$kubelet_port,bind=127.0.0.1,fork,reuseaddr,nodelay" "UNIX-CONNECT:$dir/kubelet.sock"
  start node "$0" enter-node
  # Stand in for the cloud provider: this is the address at which the API server reads pod logs.
  await "the node" kubectl patch node node-1 --subresource status \
    -p '{"status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}]}}'
  kubectl taint node node-1 node.cloudprovider.kubernetes.io/uninitialized- >/dev/null
  await "the node" kubectl wait --for condition=Ready node/node-1 --timeout 1s
}

# A pid file can outlive its process: this tells whether it still names one of this cluster.
is_running() {
  [[ -f $1 ]] && grep -qzxF "KUBECONFIG=$KUBECONFIG" "/proc/$(<"$1")/environ" 2>/dev/null
}

stop() {
  ! is_running "$1" || kill -9 -- "-$(<"$1")"
  while is_running "$1"; do sleep 0.05; done
}

# The kernel frees a cgroup only once the last of the node's processes has gone.
remove_cgroups() {
  local group
  while read -r group; do
    [[ ! -d $group ]] || find "$group" -depth -type d -delete || return
  done <"$dir/cgroups"
}

down() {
  local file
  for file in "$dir"/*.pid; do stop "$file"; done
  [[ -f $dir/tokens.csv ]] || return 0
  [[ ! -f $dir/cgroups ]] || await "an empty cgroup" remove_cgroups
  rm -rf "$dir"
}

case ${1:-} in
  up)
    down
    mkdir -m 700 "$dir"
    write_credentials
    start_control_plane
    [[ ${2:-} == --no-node ]] || start_node
    ;;
  stop-api) stop "$dir/apiserver.pid" ;;
  start-api) start_api ;;
  restart-controllers) stop "$dir/controllers.pid"; stop "$dir/scheduler.pid"; start_controllers ;;
  enter-node) enter_node ;;
  run-node) run_node ;;
  down) down ;;
  *) sed -n '2,13s/^# \?//p' "$0" >&2; exit 2 ;;
esac
