// A host's /sys and /proc, with the names and formats of the kernel's sysfs-class-infiniband,
// sysfs-class-net and sysfs-bus-pci. It starts healthy, with one EDR port.
#ifndef XPORT_TESTS_UNIT_HOST_TREE_H
#define XPORT_TESTS_UNIT_HOST_TREE_H

#include <gtest/gtest.h>
#include <jansson.h>

#include <filesystem>
#include <fstream>
#include <string>

extern "C" {
#include "bench/environment/environment.h"
}

class Tree {
public:
    Tree() : root_(testing::TempDir() + "/hostXXXXXX") {
        EXPECT_NE(mkdtemp(root_.data()), nullptr);
        Put("proc/sys/kernel/osrelease", "6.1.0-18-amd64");
        Put("proc/cpuinfo", "model\t\t: 85\nmodel name\t: Xeon Gold 6148");
        Put("proc/self/uid_map", "         0          0 4294967295");
        Put("sys/devices/system/node/online", "0-1");
        Process("0-39");
        LockLimit("unlimited");
        Policy("scaling_governor", "performance");
        Pci("numa_node", "1");
        Pci("local_cpulist", "20-39");
        Pci("uevent", "DRIVER=mlx5_core\nPCI_SLOT_NAME=0000:81:00.0");
        Pci("current_link_speed", "8.0 GT/s PCIe");
        Pci("max_link_speed", "8.0 GT/s PCIe");
        Pci("current_link_width", "16");
        Pci("max_link_width", "16");
        ReadRequest(2);
        Device("node_type", "1: CA");
        Device("fw_ver", "12.28.2006");
        Link(pci_ + "driver", "sys/bus/pci/drivers/mlx5_core");
        Link(device_ + "device", pci_);
        Link("sys/class/infiniband/mlx5_0", device_);
        AddPort(1);
    }
    Tree(const Tree &) = delete;
    Tree &operator=(const Tree &) = delete;
    ~Tree() {
        std::filesystem::remove_all(root_);
    }

    void Put(const std::string &path, const std::string &text) const {
        std::ofstream(Make(path)) << text << '\n';
    }
    void Remove(const std::string &path) const {
        std::filesystem::remove_all(root_ + "/" + path);
    }
    void Pci(const std::string &name, const std::string &text) const {
        Put(pci_ + name, text);
    }
    void Device(const std::string &name, const std::string &text) const {
        Put(device_ + name, text);
    }
    void Port(int port, const std::string &name, const std::string &text) const {
        Device("ports/" + std::to_string(port) + "/" + name, text);
    }
    void Policy(const std::string &name, const std::string &text) const {
        Put("sys/devices/system/cpu/cpu0/cpufreq/" + name, text);
    }
    void Process(const std::string &cpus,
                 const std::string &capabilities = "0000000000000000") const {
        Put("proc/self/status",
            "CapEff:\t" + capabilities + "\nCpus_allowed:\tff\nCpus_allowed_list:\t" + cpus);
    }
    void LockLimit(const std::string &soft) const {
        Put("proc/self/limits",
            "Limit  Soft Limit\nMax locked memory         " + soft + "    unlimited    bytes");
    }

    // 128 << code bytes. Power management at 0x40 leads to PCI Express at 0x60.
    void ReadRequest(int code, size_t readable = 256) const {
        std::string config(256, '\0');
        config[0x34] = 0x40;
        config[0x40] = 0x01;
        config[0x41] = 0x60;
        config[0x60] = 0x10;
        config[0x68] = 0x20;
        config[0x69] = static_cast<char>(code << 4 | 0x09);
        std::ofstream(Make(pci_ + "config")) << config.substr(0, readable);
    }

    void AddPort(int port) const {
        Port(port, "state", "4: ACTIVE");
        Port(port, "phys_state", "5: LinkUp");
        Port(port, "link_layer", "InfiniBand");
        Port(port, "rate", "100 Gb/sec (4X EDR)");
        Port(port, "sm_lid", "0x1a");
        Port(port, "gids/0", "fe80:0000:0000:0000:248a:0703:0049:d4f0");
        Port(port, "gid_attrs/types/0", "IB/RoCE v1");
        const std::string name = "ib" + std::to_string(port - 1);
        Pci("net/" + name + "/dev_port", std::to_string(port - 1));
        Pci("net/" + name + "/mtu", "2044");
        Pci("net/" + name + "/speed", "100000");
        Link(pci_ + "net/" + name + "/device", pci_);
        Link("sys/class/net/" + name, pci_ + "net/" + name);
    }
    void Unplug(int port) const {
        Port(port, "state", "1: DOWN");
        Port(port, "phys_state", "2: Polling");
        Port(port, "rate", "10 Gb/sec (4X SDR)");
    }
    void Roce(const std::string &mtu) const {
        Port(1, "link_layer", "Ethernet");
        Port(1, "gid_attrs/types/1", "RoCE v2");
        Port(1, "gid_attrs/ndevs/0", "ib0");
        Pci("net/ib0/mtu", mtu);
    }

    json_t *Read(const char *addressed = "ib0") const {
        json_t *host = environment_read(root_.c_str());
        environment_add_interface(host, root_.c_str(), addressed);
        return host;
    }

private:
    std::filesystem::path Make(const std::string &path) const {
        std::filesystem::path whole = root_ + "/" + path;
        std::filesystem::create_directories(whole.parent_path());
        return whole;
    }
    void Link(const std::string &path, const std::string &target) const {
        std::filesystem::create_symlink(root_ + "/" + target, Make(path));
    }

    std::string root_;
    const std::string pci_ = "sys/devices/pci0000:80/0000:81:00.0/";
    const std::string device_ = pci_ + "infiniband/mlx5_0/";
};

#endif
