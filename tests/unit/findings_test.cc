// The figures are those of public reports from real clusters.
#include <gtest/gtest.h>
#include <jansson.h>

#include <string>
#include <vector>

extern "C" {
#include "bench/base/json.h"
#include "tools/analysis/findings.h"
#include "tools/analysis/summary.h"
}

namespace {

// JSON with ' for ", laid over a healthy stream between two machines, and over each of its rounds.
struct Record {
    std::string patch;
    std::string round;
    int rounds = 6;
};

void Overlay(json_t *object, std::string members) {
    for (char &c : members) c = c == '\'' ? '"' : c;
    json_t *patch = json_loads(("{" + members + "}").c_str(), 0, nullptr);
    ASSERT_NE(patch, nullptr) << members;
    json_object_update_recursive(object, patch);
    json_decref(patch);
}

json_t *Build(const Record &given) {
    json_t *record = json_object();
    Overlay(record,
            "'transport':'verbs','pattern':'stream','size':1048576,'ranks':2,'wire':'rdma',"
            "'scope':'network','link':{'device':'mlx5_0','mtu':1024},'rounds':[],"
            "'placement':[{'host':'a','machine':0},{'host':'b','machine':1}],"
            "'params':{'wait':'spin','buffers':'hot'},"
            "'settings':{'rndv':'read','qps':'1','srq':'256','rnr_timer':'640us'}");
    Overlay(record, given.patch);
    for (int i = 0; i < given.rounds; i++) {
        json_t *round = json_object();
        Overlay(round, given.round);
        json_array_append_new(json_object_get(record, "rounds"), round);
    }
    summarise(record);
    return record;
}

// Takes `results`. One line for each finding.
std::string Describe(json_t *results) {
    json_t *document = json_pack("{so}", "results", results);
    json_t *findings = findings_of(document);
    std::string text;
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *one = json_array_get(findings, i);
        text += std::string(get_text(one, "rule")) + ": " + get_text(one, "evidence") + " -> " +
                get_text(one, "next") + "\n";
    }
    json_decref(findings);
    json_decref(document);
    return text;
}

std::string Found(const std::vector<Record> &records) {
    json_t *results = json_array();
    for (const Record &one : records) json_array_append_new(results, Build(one));
    return Describe(results);
}

testing::AssertionResult Only(const std::string &found, const std::string &rule,
                              const std::string &words) {
    if (found.rfind(rule + ":", 0) == 0 && found.find('\n') == found.size() - 1 &&
        found.find(words) != std::string::npos) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "found: " << found;
}

std::string Rate(double gigabytes) {
    return "'bytes_per_s':" + std::to_string(gigabytes * 1e9);
}

std::string Latency(int median, int worst, const std::string &counters = "") {
    return "'latency_us':{'p50':" + std::to_string(median) + ",'max':" + std::to_string(worst) +
           "},'counters':{" + counters + "}";
}

const char *const kWrite = "'transport':'verbs:rndv=write','settings':{'rndv':'write'}";

TEST(Findings, ReadSlowerThanWrite) {
    EXPECT_TRUE(Only(Found({{"", Rate(6.2)}, {kWrite, Rate(11)}}), "read-slower",
                     "6.2 GB/s by READ, but 11 by WRITE"));
    EXPECT_EQ(Found({{"", Rate(11)}, {kWrite, Rate(11.98)}}), "");
    EXPECT_EQ(Found({{"", Rate(11)}, {kWrite, Rate(6.2)}}), "");
}

TEST(Findings, ReadSlowerThanWriteInUcx) {
    const auto scheme = [](const std::string &name) {
        return "'transport':'ucx:tls=rc,rndv_scheme=" + name +
               "','settings':{'rndv':null,'rndv_scheme':'" + name + "'}";
    };
    EXPECT_TRUE(Only(Found({{scheme("get_zcopy"), Rate(6.5)}, {scheme("put_zcopy"), Rate(11)}}),
                     "read-slower", "-t ucx:tls=rc,rndv_scheme=put_zcopy"));
}

TEST(Findings, ReadSlowerThanWriteOnTheFloor) {
    const auto by = [](const std::string &op, double rate) {
        return Record{"'settings':null,'transport':'floor-verbs:op=" + op + "'", Rate(rate)};
    };
    EXPECT_TRUE(Only(Found({by("read", 6.2), by("write", 11)}), "read-slower", "op=write"));
    EXPECT_EQ(Found({by("send", 6.2), by("write", 11)}), "");
}

TEST(Findings, AContrastNeedsSixRoundsThatAgree) {
    EXPECT_EQ(Found({{"", Rate(6.2), 5}, {kWrite, Rate(11), 5}}), "");
    json_t *uneven = Build({"", Rate(6.2)});
    Overlay(json_array_get(json_object_get(uneven, "rounds"), 3), Rate(11));
    EXPECT_EQ(Describe(json_pack("[oo]", uneven, Build({kWrite, Rate(11)}))), "");
}

TEST(Findings, AContrastNeedsAllElseEqual) {
    EXPECT_EQ(Found({{"'size':65536", Rate(6.2)}, {kWrite, Rate(11)}}), "");
    EXPECT_EQ(Found({{"'params':{'touch':true}", Rate(6.2)}, {kWrite, Rate(11)}}), "");
    EXPECT_EQ(Found({{"", Rate(6.2)}, {"", Rate(11)}}), "");
}

TEST(Findings, OneQueuePair) {
    const std::string four = "'transport':'verbs:qps=4','settings':{'qps':'4'}";
    EXPECT_TRUE(
        Only(Found({{"", Rate(6.2)}, {four, Rate(11)}}), "one-qp-slower", "-t verbs:qps=4"));
    EXPECT_EQ(Found({{"", Rate(11)}, {four, Rate(11.2)}}), "");
}

TEST(Findings, OnePair) {
    const std::string two = "'pattern':'pairs','ranks':4,'params':{'ranks':4}";
    const std::string local = "'placement':[{'host':'a','machine':0},{'host':'b','machine':0}]";
    EXPECT_TRUE(Only(Found({{"", Rate(6.2)}, {two, Rate(11)}}), "one-pair-slower", "2 pairs"));
    EXPECT_EQ(Found({{"", Rate(11)}, {two, Rate(11)}}), "");
    EXPECT_EQ(Found({{local, Rate(6.2)}, {two + "," + local, Rate(11)}}), "");
}

TEST(Findings, OneDirection) {
    const std::string forward = "'direction':'forward','from':'a','to':'b'";
    const std::string reverse = "'direction':'reverse','from':'b','to':'a'";
    EXPECT_TRUE(Only(Found({{forward, Rate(10.0 / 8)}, {reverse, Rate(5.3 / 8)}}),
                     "one-direction-slower", "0.6625 GB/s from b to a"));
    EXPECT_EQ(Found({{forward, Rate(5.3 / 8)}, {reverse, Rate(5.2 / 8)}}), "");
}

TEST(Findings, TailsWithEmptyReceiveQueues) {
    const std::string shift = "'pattern':'shift'";
    for (const char *dry : {"'rnr':40", "'srq_depth':256,'srq_low_water':0"}) {
        EXPECT_TRUE(Only(Found({{shift, Latency(30, 1038, dry)}}), "receive-buffers", "1038 us"));
        EXPECT_EQ(Found({{shift, Latency(30, 35, dry)}}), "");
    }
    EXPECT_EQ(Found({{shift, Latency(30, 1038, "'rnr':0,'srq_depth':256,'srq_low_water':9")}}), "");
    EXPECT_EQ(Found({{shift, Latency(2, 35, "'rnr':40")}}), "");
}

TEST(Findings, ShallowQueueAgainstADeepOne) {
    const Record deep = {"'transport':'verbs:srq=1024,srq_max=1024'", Latency(30, 35, "'rnr':0")};
    EXPECT_TRUE(Only(Found({{"", Latency(500, 1038, "'rnr':40")}, deep}), "shallow-srq",
                     "-t verbs:srq=1024"));
    EXPECT_EQ(Found({{"", Latency(500, 1038, "'rnr':0")}, deep}), "");
}

TEST(Findings, SendersOnAHost) {
    const auto senders = [](int count, int median, const std::string &more = "") {
        return Record{
            "'pattern':'random','params':{'senders':" + std::to_string(count) + "}" + more,
            Latency(median, 90)};
    };
    EXPECT_TRUE(Only(Found({senders(1, 13), senders(2, 15), senders(3, 20), senders(4, 23)}),
                     "senders-contend", "23 us with 4 sending on each host, but 13"));
    EXPECT_EQ(Found({senders(1, 13), senders(2, 15)}), "");
    const std::string shared = ",'shared_cores':true";
    EXPECT_TRUE(Only(Found({senders(1, 13, shared), senders(4, 23, shared)}), "cores-shared", ""));
}

TEST(Findings, FreshBuffers) {
    const std::string fresh = "'params':{'buffers':'fresh'}";
    EXPECT_TRUE(Only(Found({{"", Rate(11)}, {fresh, Rate(1.1)}}), "fresh-buffers", "1.1 GB/s"));
    EXPECT_EQ(Found({{"", Rate(11)}, {fresh, Rate(9)}}), "");
    EXPECT_EQ(Found({{"'wire':'tcp'", Rate(6)}, {fresh + ",'wire':'tcp'", Rate(2)}}), "");
}

TEST(Findings, NeverLeftTheHost) {
    const std::string loopback = "'transport':'tcp','wire':'tcp','link':{'device':'lo'}";
    const std::string local = ",'placement':[{'host':'a'},{'host':'a'}]";
    EXPECT_TRUE(Only(Found({{loopback, ""}}), "never-left-host", "loopback"));
    EXPECT_TRUE(Only(Found({{"'transport':'ucx:tls=rc,sm','wire':'shm'" + local, ""}}),
                     "never-left-host", "shared memory"));
    EXPECT_EQ(Found({{loopback + local, ""}}), "");
    EXPECT_EQ(Found({{"'transport':'ucx:tls=sm','wire':'shm'" + local, ""}}), "");
}

TEST(Findings, SharedCores) {
    EXPECT_TRUE(Only(Found({{"'shared_cores':true,'ranks':32", ""}}), "cores-shared", "32 ranks"));
    EXPECT_EQ(Found({{"'shared_cores':true,'label':'deep incast'", ""}}), "");
}

TEST(Findings, CoresTakenByOthers) {
    const std::string queued = "'by_rank':[{'run_queue_share':0},{'run_queue_share':0.5}]";
    EXPECT_TRUE(Only(Found({{"", queued}}), "cores-taken", "50%"));
    EXPECT_TRUE(Only(Found({{"", queued + "," + Rate(6)}, {kWrite, Rate(11)}}), "cores-taken", ""));
    EXPECT_TRUE(Only(Found({{"'shared_cores':true", queued}}), "cores-shared", ""));
    EXPECT_EQ(Found({{"", "'by_rank':[{'run_queue_share':0.02},{'run_queue_share':null}]"}}), "");
    EXPECT_EQ(Found({{"'params':{'wait':'sleep'}", queued}}), "");
}

}  // namespace
