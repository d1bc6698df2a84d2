#include <gtest/gtest.h>
#include <jansson.h>

#include <memory>
#include <regex>
#include <string>

extern "C" {
#include "bench/base/json.h"
#include "tools/import/import.h"
}

namespace {

using std::string;

class Imported {
public:
    explicit Imported(const string &text)
        : document_(import_text("log", text.c_str(), &why_), json_decref) {}

    size_t size() const {
        return json_array_size(part("results"));
    }
    const json_t *operator[](size_t i) const {
        return json_array_get(part("results"), i);
    }
    double latency(size_t i, const char *key) const {
        return get_real(json_object_get((*this)[i], "latency_us"), key);
    }
    double bytes(size_t i) const {
        return get_real((*this)[i], "bytes_per_s");
    }
    string setting(size_t i, const char *key) const {
        return get_text(json_object_get((*this)[i], "settings"), key);
    }
    const json_t *part(const char *key) const {
        return json_object_get(document_.get(), key);
    }
    string note(size_t i) const {
        const char *text = json_string_value(json_array_get(part("notes"), i));
        return text ? text : "";
    }
    string refusal() const {
        return document_ ? "" : why_.text;
    }

private:
    xp_error why_{};
    std::unique_ptr<json_t, void (*)(json_t *)> document_;
};

testing::AssertionResult Refused(const string &text, int line, const string &reason) {
    const string said = Imported(text).refusal();
    if (said.rfind("log, line " + std::to_string(line) + ": ", 0) == 0 &&
        said.find(reason) != string::npos) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << (said.empty() ? "it was read" : said);
}

string Replaced(const string &text, const char *pattern, const string &with) {
    return std::regex_replace(text, std::regex(pattern), with);
}

string Prefixed(const string &text, const string &prefix) {
    return Replaced(text, "(.*\n)", prefix + "$1");
}

const string kOsuLatency = "# OSU MPI Latency Test v7.4\n# Size       Avg Latency(us)\n";
const string kOsuBandwidth = "# OSU MPI Bandwidth Test v5.9\n# Size      Bandwidth (MB/s)\n";
const string kOsuRows = "1        2.77\n2        2.67\n4        2.73\n";
const string kBandwidthHeading =
    " #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]\n";
const string kWrite = "    RDMA_Write BW Test\n" + kBandwidthHeading;
const string kWriteRow = " 4096       100              157.06             34.34  \t\t   0.008792\n";
const string kLatencyHeading =
    " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    "
    "t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] \n";
const string kSendLatency = "    Send Latency Test\n" + kLatencyHeading;
const string kLatencyRow = " 2  5000  55.22  1876.16  56.83  61.85  14.91  111.90  403.07\n";
const string kPingPong =
    "# Benchmarking PingPong \n# #processes = 2 \n#-----\n"
    "       #bytes #repetitions      t[usec]   Mbytes/sec\n";
const string kDecimalRow = "  1048576   40   200.00   5242.88\n";
const string kBinaryRow = "  1048576   40   200.00   5000.00\n";

string Banner(const string &name) {
    return "#    Intel(R) MPI " + name + ", MPI-1 part\n";
}

TEST(Osu, LatencyIsAMeanAndNothingElse) {
    const Imported got(kOsuLatency + kOsuRows);
    ASSERT_EQ(got.size(), 3U);
    json_t *expected = json_loads(
        R"({"pattern":"pingpong","transport":"osu_latency","tool":"OSU 7.4","row":0,"wire":null,
            "ranks":2,"size":4,"latency_us":{"mean":2.73}})",
        0, nullptr);
    EXPECT_TRUE(json_equal(got[2], expected));
    EXPECT_EQ(got.part("notes"), nullptr);
    json_decref(expected);
}

TEST(Osu, MegabytesAreDecimal) {
    const Imported got(kOsuBandwidth + "64 1234.50\n" +
                       "# OSU MPI Bi-Directional Bandwidth Test v3.8\n"
                       "# Size Bi-Bandwidth (MB/s)\n64 2000.25\n");
    EXPECT_EQ(got.bytes(0), 1234500000);
    EXPECT_STREQ(get_text(got[0], "pattern"), "stream");
    EXPECT_EQ(got.bytes(1), 2000250000);
    EXPECT_STREQ(get_text(got[1], "pattern"), "bistream");
}

TEST(Osu, ReadsAcceleratorsValidationAndTails) {
    const string head =
        "# OSU MPI-CUDA Latency Test v7.4\n"
        "# Send Buffer on DEVICE (D) and Receive Buffer on HOST (H)\n"
        "# Size Avg Latency(us) Validation P50 Tail Lat(us) P90 Tail Lat(us) P99 Tail Lat(us)\n";
    const Imported got(head + "1 2.77 Pass 2.64 2.73 2.83\n");
    EXPECT_EQ(got.latency(0, "mean"), 2.77);
    EXPECT_EQ(got.latency(0, "p50"), 2.64);
    EXPECT_EQ(got.latency(0, "p99"), 2.83);
    EXPECT_EQ(got.setting(0, "accelerator"), "CUDA");
    EXPECT_TRUE(Refused(head + "1 2.77 Fail 2.64 2.73 2.83\n", 4, "validation"));
}

TEST(Osu, EachDatatypeIsARun) {
    const string title = "# OSU MPI Latency Test v7.4\n", heading = "# Size Latency (us)\n";
    const string first = "# Datatype: MPI_CHAR.\n", second = "# Datatype: MPI_INT.\n";
    const string texts[] = {title + first + heading + "4 1.10\n" + second + heading + "4 1.20\n",
                            title + heading + first + "4 1.10\n" + second + "4 1.20\n"};
    for (const string &text : texts) {
        const Imported got(text);
        EXPECT_EQ(got.setting(0, "datatype"), "MPI_CHAR");
        EXPECT_EQ(got.setting(1, "datatype"), "MPI_INT");
        EXPECT_EQ(get_count(got[1], "row"), 1U);
    }
}

TEST(Osu, RefusesOtherTestsByName) {
    for (const char *name : {"MPI Multi Latency", "MPI Allreduce Latency", "MPI_Put Latency",
                             "MPI-CUDA Broadcast Latency", "MPI Multi-threaded Latency",
                             "MPI Multiple Bandwidth / Message Rate", "NCCL Latency"}) {
        EXPECT_TRUE(Refused(Replaced(kOsuLatency, "MPI Latency", name) + kOsuRows, 1, name));
    }
    EXPECT_TRUE(Refused(Replaced(kOsuBandwidth, "s\\)", "s) Transmit Size"), 2, "Transmit Size"));
    EXPECT_TRUE(Refused(Replaced(kOsuBandwidth, "MB/s", "Mb/s"), 2, "Mb/s"));
}

TEST(Perftest, ConvertsEachUnit) {
    EXPECT_DOUBLE_EQ(Imported(kWrite + kWriteRow).bytes(0), 36008099.84);
    EXPECT_DOUBLE_EQ(Imported(Replaced(kWrite, "MB", "MiB") + kWriteRow).bytes(0), 36008099.84);
    const Imported bits(Replaced(kWrite, "MB", "Gb") + "65536 50 1.01 0.21 0.000396\n");
    EXPECT_DOUBLE_EQ(bits.bytes(0), 26250000);
    EXPECT_DOUBLE_EQ(get_real(bits[0], "messages_per_s"), 396);
}

TEST(Perftest, TheRateGivesAwayAWrongUnit) {
    EXPECT_TRUE(Refused(kWrite + "65536 50 1.01 0.21 0.000396\n", 3, "--report_gbits"));
    EXPECT_TRUE(Refused(kWrite + "4096 100 157.06 36.01 0.008792\n", 3, "size x MsgRate"));
}

TEST(Perftest, TheRateStandsInForARoundedBandwidth) {
    const Imported got(kWrite + "2 200 0.00 0.00 0.001500\n4 200 0.02 0.01 0.003000\n");
    EXPECT_DOUBLE_EQ(got.bytes(0), 3000);
    EXPECT_DOUBLE_EQ(got.bytes(1), 12000);
}

TEST(Perftest, ReadsItsSettings) {
    const Imported got(
        " RDMA_Write Bidirectional BW Test\n Dual-port : OFF\t\tDevice   : rxe0\n"
        " Number of qps   : 2\t\tTransport type : IB\n Mtu  : 1024[B]\n" +
        Replaced(kBandwidthHeading, "\n", " CPU_Util[%]\n") + Replaced(kWriteRow, "\n", " -nan\n"));
    EXPECT_STREQ(get_text(got[0], "pattern"), "bistream");
    EXPECT_STREQ(get_text(got[0], "wire"), "rdma");
    EXPECT_TRUE(get_flag(got[0], "emulated"));
    EXPECT_EQ(get_count(json_object_get(got[0], "link"), "mtu"), 1024U);
    EXPECT_EQ(got.setting(0, "qps"), "2");
}

TEST(Perftest, MapsLatencyColumns) {
    const Imported got(kSendLatency + kLatencyRow);
    EXPECT_EQ(got.latency(0, "p50"), 56.83);
    EXPECT_EQ(got.latency(0, "mean"), 61.85);
    EXPECT_EQ(got.latency(0, "p99"), 111.90);
    EXPECT_EQ(got.latency(0, "p999"), 403.07);
    EXPECT_EQ(got.latency(0, "max"), 1876.16);
    EXPECT_TRUE(Refused(kSendLatency + Replaced(kLatencyRow, "56.83", "5.68"), 3, "t_min"));
}

TEST(Perftest, AReadIsWholeAndASendIsHalf) {
    const string table = " #bytes #iterations t_avg[usec] tps average\n 2 7471 268.56 3723.51\n";
    const Imported got("RDMA_Read Latency Test\n" + table);
    EXPECT_STREQ(get_text(got[0], "pattern"), "read");
    EXPECT_STREQ(get_text(got[0], "latency_is"), "a whole RDMA READ");
    EXPECT_EQ(got.latency(0, "mean"), 268.56);
    EXPECT_TRUE(Refused("Send Latency Test\n" + table, 3, "round trips"));
}

TEST(Perftest, SkipsHistogramsAndTheTablesOfEachDirection) {
    const string samples = "#, usec\n1, 55.22\n2, 3305\n-----\n" + kLatencyHeading;
    const Imported sweep(kSendLatency + samples + kLatencyRow + samples +
                         Replaced(kLatencyRow, "^ 2", "4"));
    ASSERT_EQ(sweep.size(), 2U);
    EXPECT_EQ(get_count(sweep[1], "row"), 0U);
    const string half = kBandwidthHeading + "4096 50 78.00 17.17 0.004396\n";
    const Imported both(kWrite + kWriteRow + " Local results: \n" + half + " Remote results:\n" +
                        half);
    EXPECT_EQ(both.size(), 1U);
}

TEST(Perftest, RefusesCyclesAtomicsAndMulticast) {
    const string cycles = "2 50 1710.50 9041.50 1772.50 1788.37 12.00 2041.00 9041.50\n";
    EXPECT_TRUE(Refused(kSendLatency + cycles, 3, "CPU cycles"));
    EXPECT_TRUE(Refused(kSendLatency + "#, cycles\n", 3, "CPU cycles"));
    const string table = kBandwidthHeading + kWriteRow;
    EXPECT_TRUE(Refused("Atomic FETCH_AND_ADD BW Test\n" + table, 1, "Atomic"));
    EXPECT_TRUE(Refused("Send BW Multicast Test\n" + table, 1, "Multicast"));
    EXPECT_TRUE(Refused("Send BW Test\nConnection type : RawEth\n" + table, 2, "raw Ethernet"));
}

TEST(Perftest, BothSidesInOneLog) {
    const string other = "4096 100 0.00 39.06 0.010000\n", next = "8192 100 0.00 78.12 0.010000\n";
    const string heads = "Send BW Test\nDevice : mlx5_0\nSend BW Test\nDevice : mlx5_1\n" +
                         kBandwidthHeading + kBandwidthHeading;
    EXPECT_EQ(Imported(kWrite + kWriteRow + kWrite + kWriteRow).size(), 1U);
    EXPECT_EQ(Imported(heads + kWriteRow + next + kWriteRow + next).size(), 2U);
    const Imported two(heads + kWriteRow + other);
    EXPECT_EQ(get_count(two[1], "row"), 1U);
    EXPECT_STREQ(get_text(json_object_get(two[0], "link"), "device"), "");
    EXPECT_TRUE(Refused(heads + kWriteRow + other + next, 9, "two different rows"));
    const Imported server("Send BW Test\nRX depth : 512\n" + kBandwidthHeading + other);
    EXPECT_NE(server.note(0).find("prefer the client"), string::npos);
}

TEST(Imb, TheUnitFollowsTheReleaseAndMustFitTheRows) {
    const string recent = Banner("Benchmarks 2018") + kPingPong;
    const string old = Banner("Benchmark Suite V3.2.4") + kPingPong;
    EXPECT_STREQ(get_text(Imported(old + kBinaryRow)[0], "tool"), "IMB 3.2.4");
    for (const string &text : {recent + kDecimalRow, old + kBinaryRow, kPingPong + kDecimalRow,
                               kPingPong + kBinaryRow}) {
        const Imported got(text);
        EXPECT_DOUBLE_EQ(got.bytes(0), 5242880000) << text;
        EXPECT_EQ(got.latency(0, "mean"), 200);
    }
    EXPECT_TRUE(Refused(recent + kBinaryRow, 6, "10^6"));
    EXPECT_TRUE(Refused(old + kDecimalRow, 6, "2^20"));
    EXPECT_TRUE(Refused(kPingPong + kDecimalRow + "2097152 20 400.00 5000.00\n", 6, "10^6"));
}

TEST(Imb, TimeStandsInWhileTheUnitIsInDoubt) {
    const Imported got(kPingPong + "0 1000 8.00 0.00\n1 1000 8.00 0.12\n");
    EXPECT_EQ(json_object_get(got[0], "bytes_per_s"), nullptr);
    EXPECT_DOUBLE_EQ(got.bytes(1), 125000);
    EXPECT_STREQ(get_text(got[1], "original_unit"), "");
}

TEST(Imb, LeavesOutOtherBenchmarksAndFailedSizes) {
    const Imported got(Replaced(kPingPong, "Pong", "Ping") + kBinaryRow + kPingPong + kDecimalRow +
                       "2097152 time-out.; Time limit is over\n");
    EXPECT_EQ(got.size(), 1U);
    EXPECT_EQ(got.note(0), "Left out at line 1: IMB's PingPing is not PingPong.");
    EXPECT_EQ(got.note(1).rfind("Left out at line 11: \"2097152 time-out", 0), 0U);
    EXPECT_TRUE(
        Refused(Replaced(kPingPong, "Ping", "Multi-Ping") + kDecimalRow, 1, "Multi-PingPong"));
}

TEST(Pasted, DecorationChangesNothing) {
    const string plain = kOsuLatency + kOsuRows + kWrite + kWriteRow + kPingPong + kDecimalRow;
    const Imported expected(plain);
    ASSERT_EQ(expected.size(), 5U);
    EXPECT_EQ(get_count(expected[4], "row"), 2U);
    for (const string &text : {
             "Hello,\n```\n$ mpirun -np 2 osu_latency\n" + plain + "```\nThanks\n",
             Prefixed(plain, "> >"),
             Prefixed(plain, "[1,0]<stdout>:"),
             Prefixed(plain, " 0: "),
             Prefixed(plain, "1700000000.25 "),
             Prefixed(plain, "Jan  2 18:06:38 node1 osu_job[77]: "),
             Prefixed(plain, "\033[0;32m"),
             Replaced(plain, " +", "\t"),
             Replaced(plain, " ", "\xc2\xa0"),
             Replaced(plain, "#", ""),
             Replaced(plain, "\n", "\n\n"),
             Replaced(plain, "(\\d)\\.(\\d\\d)", "$1,$2"),
             Replaced(plain, "2.67\n", "2.67\n[node1:77] UCX WARN unused variable: 1 of 2\n"),
             plain.substr(0, plain.size() - 1),
         }) {
        const Imported got(text);
        EXPECT_TRUE(json_equal(got.part("results"), expected.part("results")))
            << text << got.refusal();
    }
}

TEST(Pasted, AHeadingNeedsItsOwnTitleAndARowItsOwnHeading) {
    EXPECT_TRUE(Refused("# Size Latency (us)\n" + kOsuRows, 1, "title"));
    EXPECT_TRUE(Refused(kWrite + kWriteRow + kBandwidthHeading, 4, "title"));
    EXPECT_TRUE(Refused(kOsuBandwidth + kOsuRows + "# Size Bandwidth (MB/s)\n", 6, "title"));
    EXPECT_TRUE(Refused("hello\n" + kOsuRows, 2, "no heading"));
    EXPECT_TRUE(Refused(kOsuLatency + "$ ./osu_bw | tail -1\n8 950.00\n", 4, "no heading"));
    EXPECT_TRUE(Refused(kOsuLatency + kOsuRows + "And bandwidth:\n4096 950.00\n", 7, "continue"));
    EXPECT_TRUE(Refused(kOsuLatency + kOsuRows + "\n4096 950.00\n", 7, "continue"));
    EXPECT_TRUE(Refused(kOsuLatency + kOsuRows + "2 9.99\n", 6, "two different rows"));
    EXPECT_EQ(Imported(kOsuLatency + kOsuRows + "...\n4096 9.50\n").size(), 4U);
    EXPECT_TRUE(Refused(Replaced(kOsuLatency, "us\\)", "us) Latency (us)"), 2, "twice"));
    EXPECT_TRUE(Refused("", 1, "no output"));
    EXPECT_TRUE(Refused(kOsuLatency, 2, "no row"));
}

TEST(Pasted, RefusesADamagedRow) {
    for (const char *row :
         {"8", "8 24", "8 24.", "8 24.1", "8 nan", "8 inf", "8 -2.50", "8 n/a", "8 1,024.50",
          "8 1,024", "1,024 2.50", "1 024 2.50", "8K 2.50", "8 2.50 <- here", "8 2.5e3",
          "warning 8 2.50", "99999999999999999999 2.50"}) {
        EXPECT_TRUE(Refused(kOsuLatency + kOsuRows + row + "\n", 6, "")) << row;
    }
    EXPECT_TRUE(Refused(kWrite + "4096 100 157.06 34.34 0.0087", 3, "cut short"));
}

TEST(Pasted, RunsThatDoNotContinueEachOtherAreLabelled) {
    const auto runs = [](const string &text) {
        const Imported got(text);
        string labels;
        for (size_t i = 0; i < got.size(); i++) labels += get_text(got[i], "run") + string(";");
        return labels;
    };
    EXPECT_EQ(runs(kOsuLatency + "1 2.00\n" + kOsuLatency + "8 3.00\n"), ";;");
    EXPECT_EQ(runs(kOsuLatency + "1 2.00\n" + kOsuLatency + "1 3.00\n2 4.00\n"), "1;2;2;");
    const auto send = [](const string &setting, const string &row) {
        return "Send BW Test\n" + setting + "\n" + kBandwidthHeading + row + "\n";
    };
    const string small = "4096 100 0.00 39.06 0.010000";
    const string large = "8192 100 0.00 78.12 0.010000";
    EXPECT_EQ(runs(send("Number of qps : 1", small) + send("Number of qps : 8", large)),
              "1 (qps 1);2 (qps 8);");
    EXPECT_EQ(runs(send("RX depth : 512", small) + send("TX depth : 128", large)),
              "1 (side server);2 (side client);");
}

TEST(Pasted, ATestWithoutRowsIsNotedAndABoldRowIsRead) {
    const Imported got(kOsuBandwidth + kOsuLatency + "1 2.00\n**2 4.00**\n");
    EXPECT_EQ(got.size(), 2U);
    EXPECT_NE(got.note(0).find("Bandwidth Test v5.9\" has no row"), string::npos);
}

TEST(Pasted, ARoundedZeroIsNotAFigure) {
    const Imported got(kOsuBandwidth + "1 0.00\n2 0.01\n");
    ASSERT_EQ(got.size(), 1U);
    EXPECT_EQ(get_count(got[0], "size"), 2U);
    EXPECT_NE(got.note(0).find("0.00"), string::npos);
}

}  // namespace
