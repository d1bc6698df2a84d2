// The settings in force on a context, by key.
#ifndef XPORT_TESTS_CONFORMANCE_SETTINGS_H
#define XPORT_TESTS_CONFORMANCE_SETTINGS_H

#include <gtest/gtest.h>

#include <map>
#include <string>

#include "core/xport.h"

inline std::map<std::string, std::string> SettingsOf(xp_ctx *ctx) {
    std::map<std::string, std::string> all;
    const auto add = [](void *arg, const char *key, const char *value) {
        EXPECT_TRUE(static_cast<decltype(all) *>(arg)->emplace(key, value).second) << key;
    };
    xp_settings(ctx, add, &all);
    return all;
}

#endif
