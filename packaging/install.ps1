# Installs Octet on Windows. Any arguments go to `octet install`.
# The archive comes from the release's address, or else from the folder of this script.

function Install-Octet([string] $Folder, [string[]] $Options) {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    # Windows on ARM runs the programs for x64 too, from Windows 11 on.
    $isArm = @($env:PROCESSOR_ARCHITECTURE, $env:PROCESSOR_ARCHITEW6432) -contains 'ARM64'
    $version = [Environment]::OSVersion.Version
    if ($isArm -and $version.Major -eq 10 -and $version.Build -lt 22000) {
        throw 'On ARM, Octet needs Windows 11. Nothing was installed.'
    }
    $name = 'octet-@VERSION@-x86_64-pc-windows-gnu'
    $url = if ($env:OCTET_RELEASE_URL) { $env:OCTET_RELEASE_URL } else { '@URL@' }
    $work = Join-Path ([IO.Path]::GetTempPath()) "octet-$([Guid]::NewGuid())"
    $null = New-Item -ItemType Directory -Path $work

    try {
        foreach ($file in "$name.tar.gz", "$name.tar.gz.sha256") {
            if ($url) {
                Invoke-WebRequest -UseBasicParsing -Uri "$url/$file" -OutFile (Join-Path $work $file)
            } else {
                Copy-Item -LiteralPath (Join-Path $Folder $file) -Destination $work
            }
        }

        $archive = Join-Path $work "$name.tar.gz"
        $expected = (Get-Content -LiteralPath "$archive.sha256" -Raw).Split(' ')[0]
        if ((Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash -ne $expected) {
            throw "The checksum of $name.tar.gz is wrong. Nothing was installed."
        }

        # By its bare name, since Git's tar would take a drive's letter for another machine.
        Push-Location -LiteralPath $work
        try { tar -xzf "$name.tar.gz" } finally { Pop-Location }
        if ($LASTEXITCODE -ne 0) { throw "$name.tar.gz cannot be unpacked. Nothing was installed." }

        & (Join-Path (Join-Path $work $name) 'octet.exe') install @Options
        if ($LASTEXITCODE -ne 0) { throw 'octet install has failed.' }
    } finally {
        Remove-Item -LiteralPath $work -Recurse -Force
    }
}

Install-Octet -Folder $PSScriptRoot -Options $args
