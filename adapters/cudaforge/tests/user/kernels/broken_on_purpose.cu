#error "the script excludes this file"
