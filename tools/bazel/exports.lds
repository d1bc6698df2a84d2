{
    global: xp_*;
    local: *;
};
