#include <vector>

#include "tests/unit/host_tree.h"

extern "C" {
#include "bench/base/json.h"
#include "tools/analysis/checks.h"
}

namespace {

class Doctor : public testing::Test {
protected:
    void TearDown() override {
        json_decref(hosts_);
    }

    // Takes the hosts, names them a, b, c, and lists what fires as "host:check ".
    std::string Problems(const std::vector<json_t *> &hosts) {
        json_object_clear(hosts_);
        std::string name = "a";
        for (json_t *host : hosts) {
            json_object_set_new(hosts_, name.c_str(), host);
            name[0]++;
        }
        json_t *problems = checks_run(hosts_);
        std::string names;
        evidence_.clear();
        for (size_t i = 0; i < json_array_size(problems); i++) {
            const json_t *one = json_array_get(problems, i);
            names +=
                std::string(i ? " " : "") + get_text(one, "host") + ":" + get_text(one, "check");
            evidence_ += get_text(one, "evidence");
            EXPECT_STRNE(get_text(one, "remedy"), "");
        }
        json_decref(problems);
        return names;
    }
    std::string Problems() {
        return Problems({tree_.Read()});
    }
    bool Says(const char *text) const {
        return evidence_.find(text) != std::string::npos;
    }
    const json_t *Part(const char *group, const char *name) const {
        return json_object_get(json_object_get(json_object_get(hosts_, "a"), group), name);
    }
    const json_t *Port() const {
        return Part("rdma", "mlx5_0:1");
    }
    bool Unread(const std::string &key) const {
        json_t *unread = checks_unread(hosts_);
        bool found = false;
        for (size_t i = 0; i < json_array_size(unread); i++)
            found |= key == get_text(json_array_get(unread, i), "key");
        json_decref(unread);
        return found;
    }
    json_t *WithUcx(bool rdma) const {
        json_t *host = tree_.Read();
        json_object_set_new(host, "ucx_rdma", json_boolean(rdma));
        return host;
    }

    Tree tree_;
    json_t *hosts_ = json_object();
    std::string evidence_;
};

TEST_F(Doctor, HealthyHostsAreReadAndGetNoNoise) {
    EXPECT_EQ(Problems({WithUcx(true), WithUcx(true), WithUcx(true)}), "");
    EXPECT_STREQ(get_text(json_object_get(hosts_, "a"), "cpu"), "Xeon Gold 6148");
    EXPECT_STREQ(get_text(Port(), "driver"), "mlx5_core");
    EXPECT_STREQ(get_text(Port(), "interface"), "ib0");
    EXPECT_STREQ(get_text(Port(), "pci_address"), "0000:81:00.0");
    EXPECT_EQ(get_count(Port(), "sm_lid"), 26U);
    EXPECT_EQ(get_real(Port(), "link_bits_per_s"), 100e9);
    EXPECT_EQ(get_count(Port(), "pcie_read_request_bytes"), 512U);
    EXPECT_EQ(get_count(Port(), "pcie_payload_bytes"), 256U);
    EXPECT_EQ(get_real(Part("interfaces", "ib0"), "link_bits_per_s"), 100e9);
}

TEST_F(Doctor, NoRdmaIsNoProblem) {
    tree_.Remove("sys/class/infiniband");
    tree_.LockLimit("65536");
    EXPECT_EQ(Problems({WithUcx(false)}), "");
}

TEST_F(Doctor, SoftwareHasNoRate) {
    tree_.Roce("1500");
    tree_.Remove("sys/class/infiniband/mlx5_0/device");
    tree_.Put("sys/class/net/veth0/speed", "10000");
    EXPECT_EQ(Problems({tree_.Read("veth0")}), "");
    EXPECT_TRUE(json_is_null(json_object_get(Port(), "link_bits_per_s")));
    EXPECT_TRUE(json_is_null(json_object_get(Part("interfaces", "veth0"), "link_bits_per_s")));
}

TEST_F(Doctor, WhatCannotBeReadIsSaidAndFiresNothing) {
    tree_.ReadRequest(0, 64);
    tree_.Pci("current_link_speed", "Unknown");
    tree_.Pci("current_link_width", "0");
    tree_.Pci("numa_node", "-1");
    tree_.Remove("sys/devices/system/cpu");
    EXPECT_EQ(Problems(), "");
    for (const char *key :
         {"pcie_read_request_bytes", "pcie_gt_per_s", "pcie_width", "numa_node", "governor"}) {
        EXPECT_TRUE(Unread(key)) << key;
    }
    EXPECT_FALSE(Unread("state"));
}

TEST_F(Doctor, PortDownUnlessItIsASpare) {
    tree_.AddPort(2);
    tree_.Unplug(2);
    EXPECT_EQ(Problems(), "");
    EXPECT_EQ(Problems({tree_.Read("ib1")}), "a:port_down");
    tree_.Unplug(1);
    EXPECT_EQ(Problems(), "a:port_down a:port_down");
}

TEST_F(Doctor, NoSubnetManager) {
    tree_.Port(1, "state", "2: INIT");
    tree_.Port(1, "sm_lid", "0x0");
    EXPECT_EQ(Problems(), "a:no_subnet_manager");
}

TEST_F(Doctor, TwoPortsOnTheDefaultPrefix) {
    tree_.AddPort(2);
    EXPECT_EQ(Problems(), "a:default_subnet_prefix");
    tree_.Port(2, "gids/0", "fe80:0000:0000:0001:248a:0703:0049:d4f1");
    EXPECT_EQ(Problems(), "");
}

TEST_F(Doctor, LinkLocalRoceGidsAreNoSubnetPrefix) {
    tree_.AddPort(2);
    tree_.Roce("9000");
    EXPECT_EQ(Problems(), "");
    EXPECT_STREQ(get_text(Port(), "gid_type"), "RoCE v2");
}

TEST_F(Doctor, SmallRoceMtu) {
    tree_.Roce("1500");
    EXPECT_EQ(Problems(), "a:small_roce_mtu");
    EXPECT_TRUE(Says("1024"));
    tree_.Roce("4200");
    EXPECT_EQ(Problems(), "");
    tree_.Roce("1500");
    tree_.Device("node_type", "4: RNIC");
    EXPECT_EQ(Problems(), "");
}

TEST_F(Doctor, MtusDiffer) {
    const Tree odd;
    odd.Roce("4200");
    tree_.Roce("9000");
    EXPECT_EQ(Problems({odd.Read(), tree_.Read(), tree_.Read()}), "a:mtus_differ");
    EXPECT_TRUE(Says("is 4200, but 9000 on b"));
}

TEST_F(Doctor, PcieBelowItsCapability) {
    tree_.Pci("max_link_speed", "16.0 GT/s PCIe");
    EXPECT_EQ(Problems(), "a:pcie_degraded");
    tree_.Pci("current_link_speed", "16.0 GT/s PCIe");
    tree_.Pci("current_link_width", "8");
    EXPECT_EQ(Problems(), "a:pcie_degraded");
}

TEST_F(Doctor, PcieTooSlowForThePort) {
    tree_.Pci("current_link_width", "8");
    tree_.Pci("max_link_width", "8");
    EXPECT_EQ(Problems(), "a:pcie_too_slow");
    EXPECT_TRUE(Says("63 Gb/s"));
    tree_.Pci("current_link_speed", "5 GT/s");
    tree_.Pci("max_link_speed", "5 GT/s");
    tree_.Port(1, "rate", "40 Gb/sec (4X QDR)");
    EXPECT_EQ(Problems(), "");
    tree_.Roce("9000");  // 40 Gb/s of data
    EXPECT_EQ(Problems(), "a:pcie_too_slow");
}

TEST_F(Doctor, NewerKernelLeavesASmallReadRequest) {
    const Tree upgraded;
    upgraded.Put("proc/sys/kernel/osrelease", "6.8.0");
    upgraded.Device("fw_ver", "12.17.1010");
    upgraded.ReadRequest(0);
    EXPECT_EQ(Problems({tree_.Read(), upgraded.Read()}), "b:small_read_request b:host_differs");
    for (const char *text : {"128 bytes", "6.8.0", "12.17.1010", "is 128, but 512 on a"})
        EXPECT_TRUE(Says(text)) << text;
}

TEST_F(Doctor, HostDiffersInSettingsOrPorts) {
    json_t *odd = tree_.Read();
    json_object_set_new(json_object_get(odd, "ucx_settings"), "UCX_ODD", json_string("y"));
    EXPECT_EQ(Problems({odd, tree_.Read(), tree_.Read()}), "a:host_differs");
    const Tree other;
    other.Process("0-7,20-27");
    other.ReadRequest(2, 64);
    EXPECT_EQ(Problems({tree_.Read(), other.Read()}), "");
    other.Remove("sys/class/infiniband");
    EXPECT_EQ(Problems({tree_.Read(), other.Read()}), "b:host_differs");
}

TEST_F(Doctor, LowLockedMemoryUnlessExempt) {
    tree_.LockLimit("8388608");
    EXPECT_EQ(Problems(), "a:low_locked_memory");
    tree_.Process("0-39", "000001ffffffffff");
    EXPECT_EQ(Problems(), "");
    tree_.Put("proc/self/uid_map", "         0       1000          1");
    EXPECT_EQ(Problems(), "a:low_locked_memory");
    tree_.LockLimit("33554432000");
    EXPECT_EQ(Problems(), "");
}

TEST_F(Doctor, DeviceOnAnotherNode) {
    tree_.Process("0-19");
    EXPECT_EQ(Problems(), "a:far_device");
    tree_.Process("0-3,20");
    EXPECT_EQ(Problems(), "");
}

TEST_F(Doctor, PowerSavingGovernor) {
    tree_.Policy("scaling_governor", "powersave");
    EXPECT_EQ(Problems(), "a:power_saving");
    tree_.Policy("energy_performance_preference", "performance");
    EXPECT_EQ(Problems(), "");
}

TEST_F(Doctor, UcxWithoutRdma) {
    EXPECT_EQ(Problems({WithUcx(false)}), "a:ucx_without_rdma");
    EXPECT_EQ(Problems(), "");
    EXPECT_TRUE(Unread("ucx_version"));
}

}  // namespace
