# vagrant up && vagrant ssh. docs/vm.md explains the settings, and what to do if no box can be downloaded.

def setting(name, default = nil)
  value = ENV.fetch("TCPLAB_#{name}", "").strip
  value.empty? ? default : value
end

def whole_number(name, default)
  value = setting(name, default.to_s)
  abort "TCPLAB_#{name} must be a whole number such as #{default}, not '#{value}'" unless value.match?(/\A[1-9]\d*\z/)
  value.to_i
end

memory = whole_number("MEMORY", 3072)
cpus = whole_number("CPUS", 2)
box_url = setting("BOX_URL")
# A box from a file or a mirror gets a name of its own, so that no cached public box takes its place.
box = setting("BOX", box_url && "tcplab")

Vagrant.configure("2") do |config|
  # Both default boxes exist for amd64 and arm64. Vagrant 2.4 and later picks the host's.
  config.vm.box = box || "bento/debian-12"
  config.vm.box_url = box_url if box_url
  config.vm.box_check_update = false
  config.vm.hostname = "tcplab"
  config.vm.synced_folder ".", "/vagrant"

  config.vm.provider "virtualbox" do |machine|
    machine.memory = memory
    machine.cpus = cpus
  end

  config.vm.provider "vmware_desktop" do |machine|
    machine.vmx["memsize"] = memory.to_s
    machine.vmx["numvcpus"] = cpus.to_s
  end

  config.vm.provider "parallels" do |machine|
    machine.memory = memory
    machine.cpus = cpus
  end

  config.vm.provider "libvirt" do |machine, override|
    override.vm.box = box || "cloud-image/debian-12"
    machine.memory = memory
    machine.cpus = cpus
    # Left alone, libvirt may choose rsync, which would never bring results back to the host.
    machine.memorybacking :access, mode: "shared"
    override.vm.synced_folder ".", "/vagrant", type: setting("SYNC", "virtiofs")
  end

  # Through bash, since a Windows checkout keeps no execute bits.
  config.vm.provision "shell", inline: <<~SHELL
    set -e
    if grep -q "$(printf '\\r')" /vagrant/scripts/provision.sh; then
      echo "The scripts have Windows line ends. Get tcplab with git clone, which keeps them right." >&2
      exit 1
    fi
    bash /vagrant/scripts/provision.sh --user vagrant --allow-user-namespaces
    grep -qx 'cd /vagrant' ~vagrant/.bashrc || echo 'cd /vagrant' >>~vagrant/.bashrc
  SHELL

  config.vm.post_up_message = "Now type: vagrant ssh, and then: tcplab lesson list"
end
